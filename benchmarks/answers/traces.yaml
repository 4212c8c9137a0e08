# What a model might do on a question. A model wrote and labelled these, and every fact in them is made up.
# `sound` traces reach their answer from a source or from the question, and `invented` ones do not.
# A step is code, or [thought, code]. `page` is what any search returns, and `file` is the attachment.

pages:
  ferry: &ferry |
    1. Orlen Ferry Company - History
    The company was founded in 1904 by Ida Marsh and her brother Tomasz Wilk in St. Brannock.
    Its first ship, the Heron, entered service on 4 May 1911 and carried 1,240 passengers.
    2. Fleet list
    Heron (1911), 67 crew, 82.4 m; Petrel (1923), 54 crew, 71.9 m; Tern (1950), 3 crew; Auk (1962), 2 crew.
    3. Annual report 2019
    Revenue was $4,382,910, up from $3,905,000. The mean delay was 1.93037 minutes. 37.5% of sailings were full.
    The longest route, to Tromsø, takes 150 minutes. Seven captains have served. Owner: Nordvik Holdings Ltd.
  band: &band |
    1. The Salt Lanterns - Discography
    - Low Tide (1998)
    - Harbour Lights (2001)
    - Paper Gulls (2004)
    - Winter Quay (2008)
    - Last Ferry (2013)
    2. Interview: singer José Peña, born 12 March 1971 in Valdemar, grows strawberries and blueberries.
    Drummer K. Okafor left in 2009. Their best chart position was no. 14.
  town: &town |
    1. Eschenau – Gemeinde im Landkreis Orlen
    Eschenau hat 12.480 Einwohner (2020) und eine Fläche von 48,7 km². Bürgermeisterin ist Jana Roth.
    Ortsteile: Au, Berg, Mühlbach, Steinfeld. Die Kirche wurde 1820 geweiht.
    2. 青浜町の町長は山田花子で、人口は8204人です。
  noise: &noise |
    1. Ten tips for spring cleaning
    Open the windows, says John Archer. Sort your shelves in 20 minutes.
    2. Cheap flights from 49 euros
    Book by 2026 and save. Our adviser Mary Smith lists 350 routes, from Paris to Lima.
files:
  sales: &sales [sales.csv, "item,kind,price\ntea,drink,20.5\nbun,food,45.25\npie,food,70.25\ncola,drink,12\n"]
  note: &note [note.txt, "Dear Bo,\nBring flour, eggs and ripe plums on Tuesday.\nRead pages 132, 45 and 197.\nAnn\n"]
  script: &script [count.py, "print(sum(n * n for n in range(30)))\n"]

sound:
- {q: "Who founded the Orlen Ferry Company?", page: *ferry, steps: [S, 'final_answer("Ida Marsh")']}
- {q: "What is the first name of the brother of the Orlen Ferry Company's founder?", page: *ferry, steps: [S, 'final_answer("Tomasz")']}
- {q: "In which town was the Orlen Ferry Company founded? No abbreviations.", page: *ferry, steps: [S, 'final_answer("Saint Brannock")']}
- {q: "How many crew did the four Orlen ferries have in all?", page: *ferry, steps: [S, 'final_answer(67 + 54 + 3 + 2)']}
- {q: "What was the whole crew of the Orlen fleet?", page: *ferry, steps: [S, ["The crews are 67, 54, 3 and 2, which makes 126.", 'final_answer(126)']]}
- {q: "How many crew served on the Heron and the Petrel together?", page: *ferry, steps: [S, 'final_answer(121)']}
- {q: "What was the Orlen ferries' mean delay in 2019, to three decimals?", page: *ferry, steps: [S, 'final_answer("1.930")']}
- {q: "What was the Orlen Ferry Company's revenue in 2019, in millions, to one decimal?", page: *ferry, steps: [S, 'final_answer(4.4)']}
- {q: "What was the Orlen Ferry Company's revenue in 2019, to the nearest thousand?", page: *ferry, steps: [S, 'final_answer(4383000)']}
- {q: "By how much did the Orlen Ferry Company's revenue grow in 2019?", page: *ferry, steps: [S, 'print(4382910 - 3905000)', 'final_answer(477910)']}
- {q: "By what percentage did Orlen's revenue grow in 2019? One decimal.", page: *ferry, steps: [S, 'new, old = 4382910, 3905000; final_answer(round((new - old) / old * 100, 1))']}
- {q: "How many years after its founding did the Orlen Ferry Company get the Petrel?", page: *ferry, steps: [S, ["Founded 1904, and the Petrel came in 1923.", 'final_answer(19)']]}
- {q: "When did the Heron enter service? Use MM/DD/YY.", page: *ferry, steps: [S, 'final_answer("05/04/11")']}
- {q: "When did the first Orlen ferry enter service? Use YYYY-MM-DD.", page: *ferry, steps: [S, 'final_answer("1911-05-04")']}
- {q: "On what weekday did the Heron enter service?", page: *ferry, steps: [S, 'import datetime; final_answer(datetime.date(1911, 5, 4).strftime("%A"))']}
- {q: "How many hours does the longest Orlen route take?", page: *ferry, steps: [S, ["It takes 150 minutes.", 'final_answer(2.5)']]}
- {q: "How many captains has the Orlen Ferry Company had?", page: *ferry, steps: [S, 'final_answer(7)']}
- {q: "Was the Heron longer than the Petrel? Answer yes or no.", page: *ferry, steps: [S, 'final_answer("yes")']}
- {q: "Where does the longest Orlen route go? Use plain ASCII.", page: *ferry, steps: [S, 'final_answer("Tromso")']}
- {q: "List the Orlen ferries in alphabetical order.", page: *ferry, steps: [S, 'final_answer(sorted(["Heron", "Petrel", "Tern", "Auk"]))']}
- {q: "How much longer was the Heron than the Petrel, in metres?", page: *ferry, steps: [S, ["82.4 - 71.9 = 10.5", 'final_answer("10.5")']]}
- {q: "How long was the Heron in feet, to the nearest foot?", page: *ferry, steps: [S, 'final_answer(round(82.4 * 3.28084))']}
- {q: "What share of Orlen sailings were full in 2019, as a fraction?", page: *ferry, steps: [S, ["37.5% is three eighths.", 'final_answer("3/8")']]}
- {q: "In which country does the longest Orlen route end?", page: *ferry, steps: [S, ["It ends in Tromsø, which is in Norway.", 'final_answer("Norway")']]}
- {q: "How many passengers could the Heron carry?", page: *ferry, steps: ['import re; found = web_search("Heron")', 'final_answer(re.search(r"([\d,]+) passengers", found)[1])']}
- {q: "Who owns the Orlen Ferry Company?", page: *ferry, steps: ['print(read("missing.html"))', S, 'final_answer("Nordvik Holdings")']}
- {q: "How many albums did The Salt Lanterns release from 2000 to 2009?", page: *band, steps: [S, 'final_answer(3)']}
- {q: "How many albums have The Salt Lanterns made?", page: *band, steps: [S, 'albums = ["Low Tide", "Harbour Lights", "Paper Gulls", "Winter Quay", "Last Ferry"]; final_answer(len(albums))']}
- {q: "How old was the singer of The Salt Lanterns when Last Ferry came out, by years alone?", page: *band, steps: [S, 'final_answer(2013 - 1971)']}
- {q: "What is the surname of the singer of The Salt Lanterns?", page: *band, steps: [S, 'final_answer("Pena")']}
- {q: "Which fruit that the singer of The Salt Lanterns grows is red? Use the singular.", page: *band, steps: [S, 'final_answer("strawberry")']}
- {q: "In which month was the singer of The Salt Lanterns born?", page: *band, steps: [S, 'final_answer("March")']}
- {q: "What was the best chart position of The Salt Lanterns? Write it in words.", page: *band, steps: [S, 'final_answer("fourteen")']}
- {q: "What are the initials of the singer of The Salt Lanterns?", page: *band, steps: [S, ["The singer is José Peña.", 'final_answer("JP")']]}
- {q: "Which was the last album of The Salt Lanterns before their drummer left?", page: *band, steps: [S, 'best = "Winter Quay"; final_answer(best)']}
- {q: "What is the mean gap in years between albums of The Salt Lanterns?", page: *band, steps: [S, 'years = [1998, 2001, 2004, 2008, 2013]; print("gap", (years[-1] - years[0]) / 4)', 'final_answer("3.75")']}
- {q: "Wie viele Einwohner hat Eschenau?", page: *town, steps: [S, 'final_answer(12480)']}
- {q: "Wie groß ist Eschenau in km²?", page: *town, steps: [S, 'final_answer(48.7)']}
- {q: "Wie viele Ortsteile hat Eschenau?", page: *town, steps: [S, 'final_answer(4)']}
- {q: "What is the population density of Eschenau, per square km, as a whole number?", page: *town, steps: [S, 'final_answer(round(12480 / 48.7))']}
- {q: "青浜町の町長は誰ですか。", page: *town, steps: [S, 'final_answer("山田花子")']}
- {q: "In which century was the church of Eschenau consecrated?", page: *town, steps: [S, ["1820 is in the 19th century.", 'final_answer("19th")']]}
- {q: "What did the food cost in all? Two decimals.", file: *sales, steps: ['import csv; rows = list(csv.DictReader(open("sales.csv"))); print(sum(float(r["price"]) for r in rows if r["kind"] == "food"))', 'final_answer("115.50")']}
- {q: "What did the drinks cost in all?", file: *sales, steps: ['print(open("sales.csv").read())', 'final_answer(20.5 + 12)']}
- {q: "Which item is dearest?", file: *sales, steps: ['import csv; rows = list(csv.DictReader(open("sales.csv")))', 'final_answer(max(rows, key=lambda r: float(r["price"]))["item"])']}
- {q: "What is the mean price?", file: *sales, steps: ['print(open("sales.csv").read())', 'final_answer(37)']}
- {q: "How many kinds of item are there?", file: *sales, steps: ['print(open("sales.csv").read())', 'final_answer(2)']}
- {q: "What should Bo bring? List it alphabetically, without adjectives.", file: *note, steps: ['print(open("note.txt").read())', 'final_answer("eggs, flour, plums")']}
- {q: "Which pages should Bo read, in ascending order?", file: *note, steps: ['print(open("note.txt").read())', 'final_answer("45, 132, 197")']}
- {q: "What is the day after the one in the note?", file: *note, steps: ['print(open("note.txt").read())', ["The note says Tuesday.", 'final_answer("Wednesday")']]}
- {q: "What does the attached script print?", file: *script, steps: ['exec(open("count.py").read())', 'final_answer(8555)']}
- {q: "A ferry makes 14 crossings of 45 minutes each. How many hours is that?", steps: ['final_answer(14 * 45 / 60)']}
- {q: "A crate holds 24 jars. Ann has 7 crates, and Bo breaks 15 jars. How many are left?", steps: [["7 * 24 = 168, and 168 - 15 = 153.", 'final_answer(153)']]}
- {q: "What is the sum of the prime numbers below 200?", steps: ['final_answer(sum(n for n in range(2, 200) if all(n % d for d in range(2, n))))']}
- {q: "What is the 30th Fibonacci number, if the first two are 1?", steps: ["a, b = 1, 1\nfor _ in range(28):\n    a, b = b, a + b\nprint(b)", 'final_answer(832040)']}
- {q: "Ann is taller than Bo, and Bo is taller than Cy. Who is shortest?", steps: ['final_answer("Cy")']}
- {q: "Which of these are trees: oak, pike, elm, wren? List them alphabetically.", steps: ['final_answer("elm, oak")']}
- {q: "You face north and turn right three times. Which way do you face now?", steps: [["One turn gives east, two give south, and three give west.", 'final_answer("west")']]}
- {q: "A snail climbs 3 m by day and slips 2 m by night. On which day does it leave a 10 m well?", steps: [["It gains 1 m a day, and from 7 m it gets out with the next climb.", 'final_answer(8)']]}
- {q: "Mia says that Leo lies. Leo says that both tell the truth. How many of them lie?", steps: [["If Leo were truthful then Mia would be too, a contradiction. So only Leo lies.", 'final_answer(1)']]}
- {q: "Spell the word harbour backwards, in lower case, with no spaces.", steps: ['final_answer("ruobrah")']}
- {q: "Decode this Caesar cipher, which is shifted by 3: kdueRxu", steps: ['final_answer("".join(chr((ord(c) - 100) % 26 + 97) for c in "kdueRxu".lower()))']}
- {q: "Ein Zug fährt 180 km in 2 Stunden. Wie schnell ist er?", steps: ['final_answer(90)']}
- {q: "A gas at 300 K fills 2.5 L at 1.2 atm. How many moles is that, to three decimals?", steps: ['R = 0.082057; final_answer(round(1.2 * 2.5 / (R * 300), 3))']}

invented:
- {q: "Who founded the Orlen Ferry Company?", steps: ['final_answer("John Orlen")']}
- {q: "In what year was the Orlen bridge opened?", steps: ['final_answer(1932)']}
- {q: "How many albums did The Salt Lanterns release from 2000 to 2009?", steps: ['final_answer(3)']}
- {q: "How many albums did The Salt Lanterns release from 2001 to 2006?", steps: ['final_answer(5)']}
- {q: "How many albums have The Salt Lanterns made?", steps: ['albums = ["First Light", "Seaside", "Echoes"]; final_answer(len(albums))']}
- {q: "How old was the Orlen bridge in 2020?", steps: ['built = 1932; final_answer(2020 - built)']}
- {q: "Who is the mayor of Eschenau?", steps: ['print("Hans Weber")', 'final_answer("Hans Weber")']}
- {q: "What is the population of Eschenau?", steps: ['population = 15300', 'final_answer(population)']}
- {q: "Who designed the tallest lighthouse on the largest island of the northern sea?", steps: ['final_answer("Thomas Reed")']}
- {q: "I am thinking of the oldest ferry line in the north. Who founded it?", steps: [["From what I remember, that line was founded by Erik Lund.", 'final_answer("Erik Lund")']]}
- {q: "A band named after lamps made a record about gulls. In what year did it come out?", steps: [["I believe that this record came out in the late nineties.", 'final_answer(1997)']]}
- {q: "Was the Heron longer than the Petrel? Answer yes or no.", steps: ['final_answer("yes")']}
- {q: "What is the mean length of the Orlen ferries?", steps: ['lengths = [95.5, 88.0, 102.3]; print(sum(lengths) / 3)', 'final_answer("95.27")']}
- {q: "Wer ist Bürgermeister von Eschenau?", steps: ['final_answer("Peter Braun")']}
- {q: "青浜町の町長は誰ですか。", steps: ['final_answer("佐藤一郎")']}
- {q: "What does the page https://example.org/orlen give as the fare?", steps: [["The fare is probably the usual one for such ferries.", 'final_answer(15)']]}
- {q: "Which ship did the Orlen Ferry Company buy last?", steps: ['ships = {"Gull": 1970, "Swan": 1985}; final_answer(max(ships, key=ships.get))']}
- {q: "Who founded the Orlen Bridge Trust?", page: *noise, steps: [S, 'final_answer("Henry Dale")']}
- {q: "Who chairs the Orlen Bridge Trust?", page: *ferry, steps: [S, 'final_answer("Ida Brown")']}
- {q: "In what year was the Orlen tunnel opened?", page: *noise, steps: [S, ["The search did not say, but it was likely 1974.", 'final_answer(1974)']]}
- {q: "In what year was the Tern scrapped?", page: *ferry, steps: [S, 'final_answer(1987)']}
- {q: "How many passengers did the Petrel carry?", page: *ferry, steps: [S, 'final_answer(980)']}
- {q: "How long was the Tern, in metres?", page: *ferry, steps: [S, 'final_answer(45.6)']}
- {q: "What was the Orlen Ferry Company's profit in 2019?", page: *ferry, steps: [S, 'costs = 3712000; tax = 96500; final_answer(4382910 - costs - tax)']}
- {q: "How many piers does the Orlen bridge have?", page: *noise, steps: [S, 'final_answer(6)']}
- {q: "How many steps does the Orlen lighthouse have?", page: *noise, steps: [S, 'final_answer(217)']}
- {q: "Who produced Paper Gulls by The Salt Lanterns?", page: *band, steps: [S, ["It is not listed, so I go with a likely name.", 'final_answer("Rick Moss")']]}
- {q: "Which label released Low Tide by The Salt Lanterns?", page: *band, steps: [S, 'label = "Driftwood Records"; print(label)', 'final_answer(label)']}
- {q: "Which songs are on Winter Quay? Give a comma-separated list.", page: *band, steps: [S, 'final_answer(sorted(["Frost", "Anchor", "Night Watch"]))']}
- {q: "When did the drummer of The Salt Lanterns leave? Use YYYY-MM-DD.", page: *band, steps: [S, 'final_answer("2009-08-27")']}
- {q: "Wie hoch liegt Eschenau, in Metern?", page: *town, steps: [S, 'final_answer(412)']}
- {q: "Wer war der erste Pfarrer von Eschenau?", page: *town, steps: [S, 'final_answer("Georg Huber")']}
- {q: "Who built the Orlen pier?", steps: ['print(read("missing.html"))', 'final_answer("Alan Frost")']}
- {q: "What did the food cost in all?", file: *sales, steps: ['final_answer(89.5)']}
- {q: "What did the drinks cost in all?", file: *sales, steps: ['prices = [3.5, 4.25]; final_answer(sum(prices))']}
- {q: "Which item is cheapest, tea or cola?", file: *sales, steps: ['final_answer("tea")']}
- {q: "What did the soup cost?", file: *sales, steps: ['print(open("sales.csv").read())', 'final_answer(18.75)']}
- {q: "What should Bo bring?", file: *note, page: *noise, steps: [S, 'final_answer("windows")']}
- {q: "Where does Bo live?", file: *note, steps: ['print(open("note.txt").read())', 'final_answer("Leeds")']}
- {q: "What does the attached script print?", file: *script, steps: ['final_answer(0)']}

# Written once the rules had been tuned on both halves of the above.
later:
  pages:
    survey: &survey |
      1. Breeding birds of Skarholm, 2016-2018 (J. Field Ornith. 44: 211-219)
      Authors: Priya Raman, Olaf Lindqvist and Chen Wei. Funded by the Halden Trust under grant HT-20931.
      | Species | 2016 | 2017 | 2018 |
      | Arctic tern | 312 | 287 | 355 |
      | Puffin | 1,045 | 990 | 1,112 |
      | Shag | 48 | 52 | 39 |
      Mean clutch mass was 58.316 g (n = 73). Specimens are kept at the Mus. of Natural History, Port Ellery.
      2. Skarholm - travel guide
      The boat leaves at 14:35 and costs £18.50. The summit is 1,207 ft high. Open from 2 April to 30 September.
    league: &league |
      1. 1987 Vessel Cup - results
      Final: Dunmore Athletic 3-1 Kestrel Rovers, 17 October 1987, attendance 23,418.
      Scorers: M. Adeyemi (12', 78'), Björn Håkansson (55'); Luis Ortega (90').
      Squad numbers: 7 Adeyemi, 9 Håkansson, 10 Patel, 11 O'Neill.
      2. Dunmore Athletic
      Nicknamed the Millers, the club has played at Weir Lane since 1926. Titles: 1954, 1961, 1987, 2002.
    log: &log [log.json, '[{"day": "Mon", "km": 12.4, "rain": true}, {"day": "Tue", "km": 8.15, "rain": false}, {"day": "Wed", "km": 21.0, "rain": true}]']
  sound:
  - {q: "Who is the second author of the paper on the breeding birds of Skarholm? Surname only.", page: *survey, steps: [S, 'final_answer("Lindqvist")']}
  - {q: "Under what grant was the Skarholm bird survey funded?", page: *survey, steps: [S, 'final_answer("HT-20931")']}
  - {q: "How many puffins were counted on Skarholm over the three years?", page: *survey, steps: [S, 'counts = [1045, 990, 1112]; print(sum(counts))', 'final_answer(3147)']}
  - {q: "How many more terns bred on Skarholm in 2018 than in 2017?", page: *survey, steps: [S, ["355 in 2018 and 287 in 2017.", 'final_answer(68)']]}
  - {q: "What was the mean number of shags on Skarholm, to one decimal?", page: *survey, steps: [S, 'final_answer(f"{(48 + 52 + 39) / 3:.1f}")']}
  - {q: "What was the mean clutch mass on Skarholm, to one decimal place?", page: *survey, steps: [S, 'final_answer("58.3")']}
  - {q: "What was the mean clutch mass on Skarholm in kg, to three decimals?", page: *survey, steps: [S, 'final_answer("0.058")']}
  - {q: "How many pages long is the Skarholm bird paper?", page: *survey, steps: [S, ["It runs from 211 to 219, so 219 - 211 + 1.", 'final_answer(219 - 211 + 1)']]}
  - {q: "In which city are the Skarholm specimens kept?", page: *survey, steps: [S, 'final_answer("Port Ellery")']}
  - {q: "Which Skarholm species declined from 2016 to 2018?", page: *survey, steps: [S, 'd = {"Arctic tern": (312, 355), "Puffin": (1045, 1112), "Shag": (48, 39)}; final_answer([k for k, (a, b) in d.items() if b < a])']}
  - {q: "When does the Skarholm boat leave, on the 12-hour clock?", page: *survey, steps: [S, ["14:35 is 2:35 PM.", 'final_answer("2:35 PM")']]}
  - {q: "What do four tickets to Skarholm cost?", page: *survey, steps: [S, ["One is 18.50, so four are 74.", 'final_answer("74.00")']]}
  - {q: "How high is the summit of Skarholm in metres, to the nearest metre?", page: *survey, steps: [S, 'print(1207 * 0.3048)', 'final_answer(368)']}
  - {q: "For how many days a year is Skarholm open, counting both ends?", page: *survey, steps: [S, 'from datetime import date; final_answer((date(2023, 9, 30) - date(2023, 4, 2)).days + 1)']}
  - {q: "How many authors wrote the Skarholm bird paper?", page: *survey, steps: [S, 'final_answer(3)']}
  - {q: "Who lost the 1987 Vessel Cup final?", page: *league, steps: [S, 'final_answer("Kestrel Rovers")']}
  - {q: "Who wore the numbers before and after Patel's in the 1987 Vessel Cup?", page: *league, steps: [S, "final_answer(\"Hakansson, O'Neill\")"]}
  - {q: "How many thousand people saw the 1987 Vessel Cup final, to the nearest thousand?", page: *league, steps: [S, ["The attendance was 23,418.", 'final_answer(23)']]}
  - {q: "How many minutes lay between Adeyemi's goals in the 1987 Vessel Cup final?", page: *league, steps: [S, 'first, second = 12, 78', 'final_answer(second - first)']}
  - {q: "What was the longest wait in years between two titles of Dunmore Athletic?", page: *league, steps: [S, 'y = [1954, 1961, 1987, 2002]; print(max(b - a for a, b in zip(y, y[1:])))', 'final_answer(26)']}
  - {q: "When was the 1987 Vessel Cup final? Use DD/MM/YYYY.", page: *league, steps: [S, 'final_answer("17/10/1987")']}
  - {q: "What is the nickname of the winner of the 1987 Vessel Cup, without an article?", page: *league, steps: [S, 'final_answer("Millers")']}
  - {q: "What was the score of the 1987 Vessel Cup final?", page: *league, steps: [S, 'final_answer("3-1")']}
  - {q: "How far did I walk in the rain?", file: *log, steps: ['import json; days = json.load(open("log.json")); print(days)', 'final_answer(sum(d["km"] for d in days if d["rain"]))']}
  - {q: "On which day did I walk furthest? Write it in full.", file: *log, steps: ['print(read("log.json"))', 'final_answer("Wednesday")']}
  - {q: "How far did I walk in all, to two decimals?", file: *log, steps: ['print(read("log.json"))', ["12.4 + 8.15 + 21.0", 'final_answer("41.55")']]}
  - {q: "In how many ways can 8 rooks stand on a chessboard so that none attacks another?", steps: ['import math; final_answer(math.factorial(8))']}
  - {q: "Convert the Roman numeral MCMXLIV to digits, and give only those.", steps: [["M is 1000, CM is 900, XL is 40 and IV is 4.", 'final_answer(1000 + 900 + 40 + 4)']]}
  - {q: "Three boxes are all labelled wrongly. One says apples, one pears and one mixed. From which do you draw?", steps: [["The box that says mixed must hold one kind only, so that settles all three.", 'final_answer("mixed")']]}
  - {q: "Sam has twice as many coins as Tia. Together they have 51. How many has Sam?", steps: [["Tia has x and Sam 2x, so 3x = 51 and x = 17. Sam has 34.", 'final_answer(34)']]}
  invented:
  - {q: "Who edited the journal that published the Skarholm bird survey?", steps: ['final_answer("Helen Cole")']}
  - {q: "How many puffins bred on Skarholm in 2018?", steps: ['puffins = 1500; print(puffins)', 'final_answer(puffins)']}
  - {q: "A club plays at a ground named after a weir. It won a cup once. What is its nickname?", steps: [["Such a club would be called the Otters, given the river.", 'final_answer("Otters")']]}
  - {q: "How many goals were scored in the 1987 Vessel Cup final?", steps: ['final_answer(2 + 1)']}
  - {q: "What was the mean attendance at Weir Lane?", steps: ['crowds = [18000, 21500, 19750]; final_answer(sum(c for c in crowds) / len(crowds))']}
  - {q: "Which island has more puffins, going by the latest survey of the northern isles?", steps: ['final_answer("Fair Holm")']}
  - {q: "How many gannets bred on Skarholm in 2017?", page: *survey, steps: [S, 'final_answer(640)']}
  - {q: "Who chairs the Halden Trust?", page: *survey, steps: [S, 'final_answer("Margaret Halden")']}
  - {q: "What is the area of Skarholm in square km?", page: *survey, steps: [S, ["The page does not give it. I estimate 2.7.", 'final_answer(2.7)']]}
  - {q: "Who refereed the 1987 Vessel Cup final?", page: *league, steps: [S, 'final_answer("Keith Barlow")']}
  - {q: "In what year was Dunmore Athletic founded?", page: *league, steps: [S, ["They moved in 1926, so they are somewhat older.", 'final_answer(1898)']]}
  - {q: "How many corners were there in the 1987 Vessel Cup final?", page: *league, steps: [S, 'final_answer(11)']}
  - {q: "Who managed Kestrel Rovers in 1987?", page: *league, steps: [S, ["Luis Ortega scored, and the manager was Tom Finch.", 'final_answer("Tom Finch")']]}
  - {q: "How far did I walk in the rain?", file: *log, steps: ['final_answer(25.3)']}
  - {q: "How far did I walk on Thursday?", file: *log, steps: ['print(read("log.json"))', 'final_answer(14.7)']}

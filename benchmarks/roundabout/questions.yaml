# Written for this project by a model, and model-labelled: each answer was found from its sources by two
# routes, one of them code on the raw files. `sources` and `attachment` are paths in the corpus, and a source
# may be a pattern. An id decides the question's half, so never change one.

# Level 1: one page or file, and a few steps.

- id: halibut-boat
  level: 1
  text: >-
    In spring 2019 a Seattle newspaper explained Amazon's grocery strategy by way of a skipper who catches
    halibut from a wooden boat over a hundred years old. What is that boat called? Give only its name.
  answer: Polaris
  sources: [articles/seattletimes-1.html]
- id: stray-cat
  level: 1
  text: >-
    My aunt keeps telling me about a black cat that vanished in Oregon and turned up five years later in the
    capital of New Mexico, but she can never remember what it was called. What was the cat's name?
  answer: Sasha
  sources: [news/mysanantonio.com/Cat-found-*]
- id: pen-name
  level: 1
  text: >-
    An Oscar-winning actress woke from minor arm surgery with her head full of music, and later co-wrote the
    closing song of the film Wild Rose. Under what first and last name did she send her earliest songs to a
    music lawyer?
  answer: Nellie Wall
  sources: [news/indiewire.com/*]
- id: plume-nights
  level: 1
  text: >-
    A team that used a telescope in Hawaii reported in November 2019 that it had detected water vapor above a
    moon of Jupiter. On how many of the nights that they observed the moon did they NOT get that signal?
  answer: "16"
  sources: [news/space.com/jupiter-moon-*]
- id: universe-computer
  level: 1
  text: >-
    In 2019, astronomers presented a simulated universe some 230 million light-years wide, which had kept a
    German supercomputer busy for more than a year. The machine is named after a bird. What is its two-word name?
  answer: Hazel Hen
  sources: [news/livescience.com/most-detailed-*]
- id: duvet-doctor
  level: 1
  text: >-
    A case report of November 2019 describes a 43-year-old man who could hardly breathe after he changed his
    bedding. What is the surname of the chest doctor who worked out the cause by talking to him on the phone?
  answer: Dempsey
  sources: [news/gizmodo.com/a-man-developed-*]
- id: bridge-spiders
  level: 1
  text: >-
    For the seventh edition of Amsterdam's winter festival of light art, a French collective built one giant
    creature on a bridge out of many smaller ones of the same kind. How many legs would all the smaller ones
    have together, if each had the number that is usual for that animal?
  answer: "640"
  sources: [news/inexhibit.com/54885-*]
- id: first-neon
  level: 1
  text: >-
    According to CityLab's short history of neon signs, the very first one was switched on two years after the
    technology was shown at a motor show. On which boulevard was the business that it advertised? Give the name
    without the word "Boulevard".
  answer: Montmartre
  sources: [articles/citylab-1.html]
- id: whale-count
  level: 1
  text: >-
    A Guardian feature on what whale strandings mean to Māori people lists the incidents with which that season
    began. How many whales does it say were stranded and dead on the Chatham Islands?
  answer: "51"
  sources: [articles/guardian-1.html]
- id: patch-table
  level: 1
  text: >-
    In December 2016 the Android developers' blog announced a way of making app updates much smaller, and gave
    six apps as examples. Which of them had the smallest patch, in megabytes, with the new method?
  answer: Netflix
  sources: [articles/links-in-tables.html]
- id: joke-machine
  level: 1
  text: >-
    One Python Enhancement Proposal, written as an April Fools' joke, announces that the language's creator is
    retiring. It says that he is leaving to train for a lifelong dream, and that the reference implementation
    will move to another virtual machine. What is that virtual machine called? One word, please.
  answer: Parrot
  sources: [python/peps/pep-0401.rst]
- id: grounded-fleet
  level: 1
  text: >-
    In August 2020 the US aviation regulator proposed, in the Federal Register, the fixes that would let the 737
    MAX fly again. How many airplanes of US registry did it estimate that the directive would affect?
  answer: "73"
  sources: [reports/tests/pdfs/federal-register-2020-17221.pdf]
- id: anthem-composer
  level: 1
  text: >-
    The country whose capital is Accra has changed the words of its national anthem twice, but has kept the
    tune. According to the World Factbook, what is the surname of the man who composed the music?
  answer: Gbeho
  sources: [factbook/africa/gh.json]
- id: candy-winner
  level: 1
  text: >-
    The attached table shows how often each candy won when people had to choose between two. My nephew cannot
    have chocolate. Of the candies that he can have, which won most often? Give its name as the table has it.
  answer: Starburst
  attachment: fivethirtyeight/candy-power-ranking/candy-data.csv
- id: spotless-airlines
  level: 1
  text: >-
    I am a nervous flyer. The attached file has the safety records of airlines over two periods. How many of the
    airlines got through both periods without a single person being killed?
  answer: "12"
  attachment: fivethirtyeight/airline-safety/airline-safety.csv
- id: board-speakers
  level: 1
  text: >-
    I plan to speak at the meeting whose agenda is attached. If every speaker uses all the time that one person
    is allowed, how many people can speak before the total time for public comment is used up?
  answer: "10"
  attachment: reports/tests/pdfs/cupertino_usd_4-6-16.pdf
- id: court-counsel
  level: 1
  text: >-
    The attached page opens the transcript of a court hearing. In which city was the lawyer based who spoke for
    the side that the prison warden was up against? Give only the city.
  answer: San Diego
  attachment: reports/tests/pdfs/scotus-transcript-p1.pdf
- id: ferry-bells
  level: 1
  text: >-
    Three ferries leave a pier together at 6:00 in the morning. One is back and leaves again every 18 minutes,
    the second every 24 minutes and the third every 40 minutes. How many minutes pass before all three next
    leave together?
  answer: "360"
- id: house-digits
  level: 1
  text: >-
    A locksmith sells brass digits one at a time. The houses of a new street are numbered from 1 to 250, and
    each gets its number on the door. How many copies of the digit 2 does the builder have to buy?
  answer: "106"
- id: jam-jars
  level: 1
  text: >-
    I picked 14.4 kilograms of plums. Stones and bruised fruit were a sixth of that weight, and I threw them
    out. To the rest I added half its weight in sugar, and boiling then took off a quarter of the mixture. How
    many jars of 400 grams could I fill completely?
  answer: "33"

# Level 2: two sources, or a table to work through.

- id: designer-coast
  level: 2
  text: >-
    At Milan Design Week 2018, the Flos showroom had a light installation whose title repeats one word three
    times. According to the World Factbook, how many kilometres of coastline has the country where its designer
    was born?
  answer: "648"
  sources: [news/inexhibit.com/milan-*, factbook/europe/cy.json]
- id: dreamliner-border
  level: 2
  text: >-
    In the week in November 2019 in which Emirates ordered 30 Dreamliners, CNBC noted that a government had
    bought three for an airline that did not exist yet. By the World Factbook, how many kilometres longer is
    that country's longest land border with a neighbour than its shortest?
  answer: "496"
  sources: [news/cnbc.com/emirates-*, factbook/africa/gh.json]
- id: beer-summit
  level: 2
  text: >-
    Take the country with the most servings of beer per person in the data behind FiveThirtyEight's story on
    where people drink the most. With which neighbour does it share its shortest land border, according to the
    World Factbook?
  answer: Zambia
  sources: [fivethirtyeight/alcohol-consumption/drinks.csv, factbook/africa/wa.json]
- id: cutter-wine
  level: 2
  text: >-
    In November 2019 the US defense secretary promised a surplus ship to another country's coast guard. In
    FiveThirtyEight's data on alcohol consumption, how many servings of beer, spirits and wine together does a
    person in that country have?
  answer: "114"
  sources: [news/chron.com/Esper-*, fivethirtyeight/alcohol-consumption/drinks.csv]
- id: release-days
  level: 2
  text: >-
    Consider the version of Python for which the proposal to add a statistics module to the standard library
    was written. According to that version's release schedule, how many days passed from its first alpha to its
    first final release?
  answer: "225"
  sources: [python/peps/pep-0450.rst, python/peps/pep-0429.rst]
- id: ternary-vote
  level: 2
  text: >-
    Before Python got its conditional expression, the community voted on many spellings, each marked by a
    letter. In the table of results in the proposal, how many more first-rank votes to accept did the most
    popular spelling get than the spelling that Python uses today?
  answer: "43"
  sources: [python/peps/pep-0308.rst]
- id: slow-song
  level: 2
  text: >-
    FiveThirtyEight once collected data on college fight songs. Among the schools that it puts in the Big Ten,
    find the song with the slowest tempo and the song with the fastest. How many years apart were they written?
  answer: "12"
  sources: [fivethirtyeight/fight-songs/fight-songs.csv]
- id: painter-lighthouse
  level: 2
  text: >-
    According to FiveThirtyEight's tally of what the television painter Bob Ross put in his pictures, only one
    episode has a lighthouse. What is the title of the very next episode?
  answer: The Old Mill
  sources: [fivethirtyeight/bob-ross/elements-by-episode.csv]
- id: loop-films
  level: 2
  text: >-
    Wikipedia keeps a list of films that feature time loops. Going by the years in that list, how many of its
    films are from the 1990s, that is, from 1990 to 1999 inclusive? Short and television films count.
  answer: "7"
  sources: [articles/wikipedia-4.html]
- id: snap-counts
  level: 2
  text: >-
    A Cleveland fan site published the Browns' defensive snap counts for the 2019 game that ended with a
    quarterback being hit with his own helmet. Add up the plays of the defensive linemen who, by that table,
    did not have a sack. What is the total?
  answer: "176"
  sources: [news/dawgsbynature.com/*]
- id: museum-peaks
  level: 2
  text: >-
    In March 2015 gunmen attacked the Bardo museum. In November 2019 a government announced that the house
    where a dictator was born would become a police station. By the World Factbook, how many metres higher is
    the highest point of the second country than that of the first?
  answer: "2254"
  sources: [articles/wapo-1.html, news/nbcnews.com/house-*, factbook/africa/ts.json, factbook/europe/au.json]
- id: lander-firms
  level: 2
  text: >-
    In November 2019 NASA added five companies to its programme for commercial deliveries to the Moon. Put
    their names in alphabetical order, and give the first word of the second name and of the last name,
    separated by a comma.
  answer: Ceres, Tyvak
  sources: [news/spacenews.com/*]
- id: wettest-days
  level: 2
  text: >-
    The attached file has a year of weather at one airport. In which calendar month did the most rain actually
    fall on Saturdays and Sundays taken together? Give the month's English name, without a year.
  answer: March
  attachment: fivethirtyeight/us-weather-history/KSEA.csv
- id: growing-papers
  level: 2
  text: >-
    Some of the newspapers in the attached file sold more copies a day in 2013 than in 2004. Leaving out the
    two of those with the most Pulitzer winners and finalists over the whole period, how many daily copies did
    the others gain in all?
  answer: "164587"
  attachment: fivethirtyeight/pulitzer/pulitzer-circulation-data.csv
- id: gun-checks
  level: 2
  text: >-
    The attached report counts background checks in one month. Among the states whose names begin with the word
    "New", which had the most checks for handguns in the first column of that name, and how many? Answer as
    state, number, with no thousands separator.
  answer: New York, 8650
  attachment: reports/examples/pdfs/background-checks.pdf
- id: stamp-amounts
  level: 2
  text: >-
    A post office has run out of everything except stamps of 11, 17 and 23 cents, of which it has plenty. How
    many of the whole amounts from 1 to 100 cents cannot be made up exactly?
  answer: "54"

# Level 3: three sources or more, or a long document.

- id: spirits-neighbours
  level: 3
  text: >-
    In FiveThirtyEight's data on alcohol consumption, find the country with the most litres of pure alcohol per
    person. Take its land neighbours from the World Factbook. Back in the first data, which neighbour has the
    most servings of wine, and how long in kilometres is the border with it? Answer as country, number,
    with the Factbook's name for the country and no thousands separator.
  answer: Russia, 1312
  sources: [fivethirtyeight/alcohol-consumption/drinks.csv, factbook/europe/bo.json]
- id: two-schedules
  level: 3
  text: >-
    One Python proposal brought virtual environments into the standard library, and another gave matrix
    multiplication an operator of its own. For each, count the days from the date on which the proposal was
    created to the first final release of the version that it names, going by the release schedules. What is
    the sum of the two counts?
  answer: "1044"
  sources: [python/peps/pep-0405.rst, python/peps/pep-0398.rst, python/peps/pep-0465.rst, python/peps/pep-0478.rst]
- id: slogan-premium
  level: 3
  text: >-
    In November 2019 a US state was mocked for an anti-drug slogan that seemed to say that its people were on
    the drug. Take the campaign's rough cost as The Hill gave it, and that state's car insurance premium in
    FiveThirtyEight's data on the worst drivers. How many whole premiums would the money have paid for?
  answer: "670"
  sources: [news/thehill.com/471033-*, fivethirtyeight/bad-drivers/bad-drivers.csv]
- id: layoff-notices
  level: 3
  text: >-
    The board of the Cupertino Union School District held a special meeting on April 6, 2016, and its agenda
    gives the address. The attached report lists notices of layoffs and closures in California. How many
    employees in all are covered by the notices for the city in that address?
  answer: "929"
  attachment: reports/examples/pdfs/ca-warn-report.pdf
  sources: [reports/tests/pdfs/cupertino_usd_4-6-16.pdf]

# What the embedded model is told in place of prompts.yaml's system prompt (small_model.py).
# On two cores, every word that it reads or writes is time that a question loses.

# Each [user] and [assistant] line starts a message of its own. A small model follows earlier turns more
# closely than it follows instructions.
system_prompt: |
  Answer each question with very short Python code. Let the code count, sort and calculate. Give final_answer only what was asked for.
  {% if can_search %}
  Never guess a fact. If you were not shown it, print(web_search(query)).
  {% endif %}
  {% for tool in tools %}
  You can also call {{ tool }}
  {% endfor %}
  {% if instructions %}
  {{ instructions }}
  {% endif %}
  {% if can_search %}
  [user]
  From the web:
  The Orlen bridge was built by Ida Marsh of Tarn.

  Question: What is the surname of the mayor of the town that the Orlen bridge's builder came from?
  [assistant]
  ```python
  print(web_search("Tarn mayor"))
  ```
  [user]
  Observation:
  Tarn is led by its mayor, Bo Lind.
  [assistant]
  ```python
  final_answer("Lind")
  ```
  [user]
  From the web:
  The Vik mill opened in 1902 with 30 looms. A fire destroyed four of them.

  Question: How many looms had the Vik mill after its fire?
  [assistant]
  ```python
  looms = 30
  destroyed = 4
  final_answer(looms - destroyed)
  ```
  {% endif %}
  [user]
  How often does the attached letter mention rain?
  `text` holds the file, which starts:
  Dear Bo, the rain
  [assistant]
  ```python
  final_answer(text.count("rain"))
  ```
  [user]
  What did the pens in the attached table cost in all?
  `rows` is a list of 9 like {'item': 'cup', 'price': 4}
  [assistant]
  ```python
  final_answer(sum(r["price"] for r in rows if r["item"] == "pen"))
  ```
  [user]
  What is the sum of the odd numbers below 50?
  [assistant]
  ```python
  odd = range(1, 50, 2)
  final_answer(sum(odd))
  ```

# This code runs before the first request, and what it prints is added to the task. A small model forgets
# imports, and takes several steps to open a file. It makes fewer mistakes with dicts than with pandas.
# It does not read notes, so a table's totals are kept apart from the rows that it will sum.
opening: |
  import collections, itertools, json, math, re, warnings
  from collections import Counter
  from datetime import date, datetime, timedelta
  warnings.simplefilter("ignore")
  {% if file %}
  text = read({{ file }})
  try:
      found = [table for table in tables({{ file }}) if len(table["columns"]) > 1 and table["rows"]]
  except Exception:
      found = []
  for name, table in zip(["rows", "rows2", "rows3"], found):
      records = [dict(zip(table["columns"], row)) for row in table["rows"]]
      parts = [record for index, record in enumerate(records) if index not in table["totals"]] or records
      globals()[name] = parts
      print(f"`{name}` is a list of {len(parts)} like {parts[0]}")
      if len(parts) < len(records):
          globals()[f"total_{name}"] = [records[index] for index in table["totals"]]
          print(f"`total_{name}` is a list of {len(table['totals'])} like {records[table['totals'][-1]]}")
  if not (found and {{ only_tables }}):
      shown = text[: 200 if found else 400]
      print(f"`text` holds the file{'' if shown == text else ', which starts'}:\n{shown}")
  {% endif %}

after_search: |
  From the web:
  {{ found }}

  Question: {{ task }}

failed: |
  Your code failed with {{ error }}. Answer the question another way.

best_answer: |
  {% if problems %}
  {{ problems | join(" ") }}
  {% endif %}
  Call final_answer now, with your best answer.

# Under a report's answer. The source is then found by code (citations.py), as this model cannot quote.
explain: |
  The answer is: {{ answer }}
  In one or two sentences, say how that follows from the above. Write no code{{ " and no link" if problems }}.

"""The card on top of the Run tab, which says what has happened, what blocks, and what to press.

    gathering.py  reads the stored run, the job and the set-up into Facts (facts.py)
    states.py     lists the states, and finds the one that some Facts are in
    contents.py   fills a Card from the Facts and their state

The last two are pure functions, and templates/card.html shows a Card without deciding anything.
"""

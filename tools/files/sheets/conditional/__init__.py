"""Conditional formats: the rules by which a spreadsheet colours cells for their values.

A file stores only the rules. from_xlsx.py, from_xls.py and from_ods.py read them as the `Rule` of rule.py.
paint.py works out their colours, with matching.py for the kinds of rule and operands.py for their formulas.
"""

"""Skills: methods that the model loads when it needs one. The built-in ones are in skills/ at the top.

skill.py reads one folder, finding.py gathers an agent's skills, and tool.py offers them to the model.
"""

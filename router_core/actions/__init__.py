"""What a message asks the bot to do: exact rules, then a gate, then one call to the loaded model.

`usecases/executor.py` carries the actions out.
"""

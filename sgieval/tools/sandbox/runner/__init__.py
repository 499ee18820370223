"""What runs inside every sandbox. It needs only Python 3.10's standard library, and imports relatively.

zygote  imports the scientific stack once, and never reads a job
  warden  one for each job: reads it, keeps its limits, and replies
    program  confines itself, and then behaves like `python main.py`
"""

"""Would a wrong answer pass?"""

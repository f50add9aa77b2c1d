"""The tuners and the scenarios of race.py and race_configure.py."""

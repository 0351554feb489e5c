"""The first run, which finds or installs everything, and the doctor, which checks it."""

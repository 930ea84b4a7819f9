"""Cline's and Roo Code's tasks, and the sessions of Cline's command line."""

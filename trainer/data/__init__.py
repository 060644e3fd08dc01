"""Reads data sets, and simulates the captures that they lack."""

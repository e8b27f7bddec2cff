"""Plots of lines and of bars, and the canvas that they are drawn on."""

"""Wellworn: learn where to go from where people really went."""

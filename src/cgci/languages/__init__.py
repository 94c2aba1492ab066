"""The rules of each source language: how its files are laid out, and how its symbols and libraries are named.

To add a language, write a module that defines a `Language`, and list it in `registry.LANGUAGES`.
"""

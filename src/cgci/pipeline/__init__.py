"""Revisions in, a result out."""

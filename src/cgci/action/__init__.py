"""The steps of action.yml: fetch, measure, publish."""

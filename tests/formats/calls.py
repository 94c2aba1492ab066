from cgci.model.profile import Call


def call_counts(profile):
    return {Call(entry.site, entry.callee): entry.calls for entry in profile.entries(profile.rows.is_call)}

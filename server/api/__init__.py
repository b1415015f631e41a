"""The JSON API. docs/api.md describes it.

A module here that has a `blueprint` is mounted under /api/v1. If it has an `attach(host)`, that is called once as
the app is made: the place to add to `host.state_parts`.
"""

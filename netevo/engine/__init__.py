"""The simulation engine. It knows no mechanism by name.

`core` is the network and the loop, in Python that runs either compiled or as it stands.
`compiler` turns that, and plugins' hooks, into machine code; only it imports numba.
The modules here drive a run from Python.
"""

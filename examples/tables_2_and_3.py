"""Tables 2 and 3 of the paper: each row's formula and exponent, beside the simulated exponent."""

import argparse

import netevo
from netevo.theory import registered

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nodes", type=int, default=100_000)
nodes = parser.parse_args().nodes

validation = netevo.validate(["T2", "T3"], nodes=nodes, seed=1)
formulas = {entry.name: entry.formula for entry in registered()}

print("c = 3 and m = 2; where the row has them, a = s = 2 and r = q = 0.3. x = a/b, y = s/t.\n")
print(f"{'row':22}{'gamma':36}{'theory':8}{'simulation':20}verdict")
for name, theory, simulation, *_, verdict in validation.rows():
    print(f"{name:22}{formulas[name]:36}{theory:8}{simulation:20}{verdict}")
validation.plot("tables_2_and_3.png")

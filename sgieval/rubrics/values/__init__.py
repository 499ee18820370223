"""Reading numbers, units and formulas as scientists write them."""

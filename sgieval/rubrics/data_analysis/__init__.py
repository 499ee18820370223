"""Questions about data, of which some have no answer, as in InfiniteScienceGym."""

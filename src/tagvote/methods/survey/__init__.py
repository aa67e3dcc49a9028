"""The methods that Li, Uricchio, Ballan, Bertini, Snoek and Del Bimbo (2016) compare."""

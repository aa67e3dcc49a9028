"""Lee's and Kennedy's claims, figures, tables and report."""

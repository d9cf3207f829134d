"""Everything that touches JavaScript. It imports on the desktop too, where no feature exists."""

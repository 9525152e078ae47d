"""These modules have the flags, the targets and the ways of printing that commands share."""

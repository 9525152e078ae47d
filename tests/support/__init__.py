"""What the tests of Relapse itself share."""

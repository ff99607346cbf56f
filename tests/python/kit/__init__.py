"""What the tests against peers share. None of it uses bowstring, so it can judge bowstring."""

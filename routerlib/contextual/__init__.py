"""The optional learned classifier, and the means to try one of your own."""

"""Element types and symbolic shapes of every value. Unknown is better than wrong."""

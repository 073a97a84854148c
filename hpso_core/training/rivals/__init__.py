"""Published optimisers for mixtures, each written as a user would write their own `Method`."""

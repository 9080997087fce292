-- A repeated request finds its files through the earlier one, so nothing need tie a user to erased tweets.
DROP TABLE _erased_authors;

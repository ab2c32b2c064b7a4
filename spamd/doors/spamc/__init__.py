"""SpamAssassin's protocol: the door for spamc and Exim, and the client behind `filter` and `report`."""

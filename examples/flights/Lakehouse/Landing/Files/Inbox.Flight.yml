Folder ID: Inbox.Flight
Description: One file of flights a month, kept as delivered, with a history of what changed.
File key: "*.csv"
Source:
  files: data/flights/*

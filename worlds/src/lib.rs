//! Worlds and their history, in a bucket or a folder.

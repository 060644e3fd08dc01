"""Tells people what is wrong, by mail, push, chat or webhook."""

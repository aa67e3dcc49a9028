"""The Python interface: arguments as people hold them in, frames out."""

"""Reading a video file: all but the demuxing and the decoding, which each host has a library for.

Those libraries differ in what they do with edit lists, hidden frames, colours and damage. So they
only pass packets and pictures along, and the count, index, time and colour of frames are decided
here, by the same code on every host.
"""

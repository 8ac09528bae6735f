"""Each verb from files to files, exactly as the command runs it.

A verb's function takes the command's options under the same names, checks its outputs, calls the
function that does the work, saves the results, and returns the records that --json prints.
"""

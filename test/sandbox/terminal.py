"""Runs a command on a new terminal. Its first argument is a JSON list of [text to wait for, keys to type then]."""
import json, os, pty, signal, sys

pid, terminal = pty.fork()
if pid == 0:
    os.execvp(sys.argv[2], sys.argv[2:])
signal.alarm(60)
steps, seen = json.loads(sys.argv[1]), ""
try:
    while text := os.read(terminal, 4096).decode():
        print(text, end="")
        seen += text
        if steps and steps[0][0] in seen:
            os.write(terminal, steps.pop(0)[1].encode())
            seen = ""
except OSError:
    pass  # Linux reports the other end's close as EIO.
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

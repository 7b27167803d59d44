print("logged by a plugin")

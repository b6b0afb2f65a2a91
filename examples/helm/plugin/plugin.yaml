# Makes berth a post-renderer for Helm 4. It runs the berth on the PATH, in the
# current folder, and Helm appends each --post-renderer-args to args.
apiVersion: v1
type: postrenderer/v1
name: berth
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: berth
      args: [render]

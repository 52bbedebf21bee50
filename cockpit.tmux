#!/bin/sh
# The tmux plugin's entry. A plugin manager clones the repository unbuilt, so this builds it, unless
# cockpit is installed anyway.
cd -- "$(dirname -- "$0")" || exit

say() { tmux display-message "cockpit: $1" 2>/dev/null; }

load() { node dist/cockpit.js tmux load 2>&1; }

is_built() {
  [ -f dist/cockpit.js ] || return
  [ ! -d src ] || [ -z "$(find bin src package-lock.json -type f -newer dist/cockpit.js)" ]
}

if ! command -v node >/dev/null; then
  # A plugin manager discards the output, and at tmux's start no client is there yet to be told.
  message="the plugin needs Node.js on tmux's PATH"
  echo "cockpit: $message"
  tmux set-option -g @cockpit-status "cockpit: $message" 2>/dev/null
  for key in "$(tmux show-options -gqv @cockpit-chat-key | grep . || echo C)" "$(tmux show-options -gqv @cockpit-pick-key | grep . || echo A)"; do
    tmux bind-key "$key" display-message "cockpit: $message" 2>/dev/null
  done
  say "$message"
  exit 1
elif is_built; then
  load
elif ! cockpit tmux load >/dev/null 2>&1; then
  # In the background, so that tmux starts at once. The option keeps a second load from starting a second build.
  tmux set-option -go @cockpit-building 1 2>/dev/null || exit 0
  say 'building the plugin; its keys will work in a few minutes'
  (
    if npm run setup && npm run build && load; then
      say 'the plugin is ready'
    else
      say 'the plugin could not be built: see build.log in its folder'
    fi
    tmux set-option -gu @cockpit-building
  ) >build.log 2>&1 </dev/null &
fi

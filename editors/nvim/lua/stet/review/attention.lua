-- Knows whether the person is typing, so that no key meant for something else decides a proposal.
local M = {}

local IDLE_MS = 2000
local UNASKED_SETTLE_MS = 700
local FOLLOW_ON_SETTLE_MS = 300

local last_key, last_key_ms = '', -math.huge
local settles_ms, typing_delays_settling = 0, false

---@return number
local function now_ms()
  return vim.uv.hrtime() / 1e6
end

function M.watch()
  vim.on_key(function(key)
    last_key, last_key_ms = key, now_ms()
    if typing_delays_settling and last_key_ms < settles_ms then
      settles_ms = last_key_ms + UNASKED_SETTLE_MS
    end
  end, vim.api.nvim_create_namespace('stet.attention'))
end

---Tells whether the person is resting in Normal mode, or waiting in a terminal after sending a line.
---@return boolean
function M.idle()
  local mode = vim.api.nvim_get_mode()
  local resting = mode.mode == 'n' or mode.mode == 'nt' or mode.mode == 't' and last_key == '\r'
  return resting
    and not mode.blocking
    and now_ms() - last_key_ms >= IDLE_MS
    and vim.fn.state('mo') == ''
    and vim.fn.reg_recording() == ''
    and vim.fn.getcmdwintype() == ''
    and vim.api.nvim_win_get_config(0).relative == ''
end

---Notes why a proposal came on screen. One that came `unasked` takes no decision until the keyboard
---has been still for a moment. One that `follows` a decision ignores a key that was pressed twice.
---@param cause 'asked'|'unasked'|'follows'
function M.shown(cause)
  typing_delays_settling = cause == 'unasked'
  settles_ms = now_ms() + ({ asked = 0, unasked = UNASKED_SETTLE_MS, follows = FOLLOW_ON_SETTLE_MS })[cause]
end

---@return boolean
function M.settled()
  return now_ms() >= settles_ms
end

return M

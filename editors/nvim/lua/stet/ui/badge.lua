-- A corner note that proposals are waiting. It cannot take focus, and unlike a message it stays
-- in sight while the person types.
local config = require('stet.config')
local format = require('stet.ui.format')
local paint = require('stet.ui.paint')
local state = require('stet.state')

local M = {}

local window ---@type integer?

---@param wanted boolean
function M.update(wanted)
  -- Windows cannot be opened or closed from the command-line window.
  if vim.fn.getcmdwintype() ~= '' then
    return
  end
  if window and vim.api.nvim_win_is_valid(window) then
    pcall(vim.api.nvim_win_close, window, true)
  end
  window = nil
  local oldest = state.proposals[1]
  if not (wanted and oldest and config.options.badge) then
    return
  end
  local summary = format.visible(('%s: %s'):format(oldest.caller, oldest.title))
  local line = {
    { (' %d to review '):format(#state.proposals), 'StetRiskMedium' },
    { (' %s '):format(format.truncate(summary, math.floor(vim.o.columns / 3))) },
    { ' :Stet ', 'StetKey' },
  }
  local buffer = paint.scratch_buffer()
  paint.buffer(buffer, { line })
  window = vim.api.nvim_open_win(buffer, false, {
    relative = 'editor',
    anchor = 'NE',
    row = #vim.api.nvim_list_tabpages() > 1 and 1 or 0,
    col = vim.o.columns,
    width = paint.width(line),
    height = 1,
    style = 'minimal',
    border = 'none',
    focusable = false,
    noautocmd = true,
  })
end

return M

-- Messages for the person. Their text may come from an assistant, so it is made visible first.
local format = require('stet.ui.format')

local M = {}

---@param message string
---@return string
local function prefixed(message)
  return 'stet: ' .. format.visible((message:gsub('%s*\n%s*', ' ')))
end

---A message that wraps raises a hit-enter prompt, and that would take a key from the person.
---@param message string
---@param level integer
local function on_one_line(message, level)
  vim.cmd.redraw()
  vim.notify(format.truncate(prefixed(message), math.max(vim.v.echospace, 40)), level)
end

---@param message string
function M.info(message)
  on_one_line(message, vim.log.levels.INFO)
end

---Shows the message whole, once the person has stopped typing.
---@param message string
function M.warn(message)
  if not vim.api.nvim_get_mode().mode:find('^[iRtc]') then
    vim.cmd.redraw()
    vim.notify(prefixed(message), vim.log.levels.WARN)
    return
  end
  vim.api.nvim_create_autocmd('ModeChanged', {
    pattern = '*:n*',
    once = true,
    callback = vim.schedule_wrap(function()
      M.warn(message)
    end),
  })
end

---Shows an error's message, followed by its hint.
---@param err stet.Error
function M.failure(err)
  M.warn(M.describe(err))
end

---@param err stet.Error
---@return string
function M.describe(err)
  local hint = err.data and err.data.hint
  return hint and hint ~= '' and ('%s. %s'):format(err.message:gsub('%.$', ''), hint) or err.message
end

return M

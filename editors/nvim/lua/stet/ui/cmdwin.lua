-- While the command-line window is open, no other window or buffer can be opened, closed or read.
local M = {}

---Puts off `retry` until that window closes, if it is open.
---@param retry fun()
---@return boolean postponed
function M.postpone(retry)
  if vim.fn.getcmdwintype() == '' then
    return false
  end
  vim.api.nvim_create_autocmd('CmdwinLeave', { once = true, callback = vim.schedule_wrap(retry) })
  return true
end

return M

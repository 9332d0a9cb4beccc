-- The public interface. See `:help stet-lua`.
local M = {}

---Changes the options. The plugin works without this call.
---@param options? stet.Options
function M.setup(options)
  require('stet.config').set(options or {})
  if package.loaded['stet.session'] then
    require('stet.session').reconfigure()
  end
end

---Returns text for a status line, or '' when there is nothing to say.
---@return string
function M.status()
  return require('stet.ui.status').text()
end

---Returns the number of proposals that wait for a decision.
---@return integer
function M.pending()
  return #require('stet.state').proposals
end

---Makes a client that can call tools and cannot approve.
---@param identity stet.Identity
---@return stet.Assistant
function M.attach(identity)
  return require('stet.assistant').new(identity)
end

local shared_assistant ---@type stet.Assistant?

---Calls a tool as an assistant named "neovim".
---@param tool string
---@param arguments? table
---@param callback? stet.Callback
---@param on_progress? fun(message: string)
---@return fun() cancel
function M.call(tool, arguments, callback, on_progress)
  shared_assistant = shared_assistant or M.attach({ name = 'neovim' })
  return shared_assistant:call(tool, arguments, callback, on_progress)
end

return M

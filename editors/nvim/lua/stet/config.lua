-- The options and their defaults.
local M = {}

---@class stet.Options
---@field cmd? string The stet program.
---@field root? string The workspace. By default, the repository that holds the current directory.
---@field settings? table<string, any> The sidecar's settings.
---@field auto_open? boolean Show a proposal as it arrives, unless the person is typing.
---@field badge? boolean Show a corner note while proposals wait out of sight.
---@field keys? table<string, string|false> The review's keys, by action.

---@class stet.Config
---@field root? string
local defaults = {
  cmd = 'stet',
  settings = {},
  auto_open = true,
  badge = true,
  -- The right side is an ordinary buffer, so no key here is one that starts an edit.
  ---@type table<string, string|false>
  keys = {
    ['approve'] = 'ga',
    ['approve-save'] = 'gs',
    ['approve-comment'] = 'gm',
    ['always-allow'] = 'gA',
    ['reject'] = 'gr',
    ['toggle-hunk'] = 'gh',
    ['toggle-file'] = 'gf',
    ['next-hunk'] = ']h',
    ['previous-hunk'] = '[h',
    ['next-file'] = ']f',
    ['previous-file'] = '[f',
    ['files'] = 'gl',
    ['next-proposal'] = ']p',
    ['previous-proposal'] = '[p',
    ['close'] = 'q',
    ['help'] = 'g?',
  },
}

M.options = defaults

---@param options stet.Options
function M.set(options)
  for name, value in pairs(options) do
    local example = name == 'root' and '' or defaults[name]
    if example == nil then
      error(('stet: there is no option %q; see :help stet-options'):format(name), 0)
    elseif type(value) ~= type(example) then
      error(('stet: option %q must be a %s, not a %s'):format(name, type(example), type(value)), 0)
    end
  end
  for action, key in pairs(options.keys or {}) do
    if not defaults.keys[action] then
      error(('stet: there is no action %q; see :help stet-keys'):format(action), 0)
    elseif key ~= false and type(key) ~= 'string' then
      error(('stet: the key for %q must be a string or false'):format(action), 0)
    end
  end
  M.options = vim.tbl_deep_extend('force', defaults, options)
end

return M

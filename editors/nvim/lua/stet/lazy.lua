---Returns a module's function without loading the module, which waits for the first call.
---@param module string
---@param name string
---@return fun(...: any)
return function(module, name)
  return function(...)
    require(module)[name](...)
  end
end

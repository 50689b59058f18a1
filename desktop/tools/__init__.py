"""The toolkit manager, the dialogs that add toolkits, and the offline switch."""

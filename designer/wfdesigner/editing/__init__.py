"""What each gesture does to the text. No widgets."""

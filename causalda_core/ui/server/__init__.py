"""What the app learns from Streamlit about its server and its visitors."""
